"""The steps from an image to its text, for crops, map sheets and handwritten pages."""
