"""The local web app in which a collection is searched and corrected."""
