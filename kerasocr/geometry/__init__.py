"""The geometry of text: bands, their neighbours and outlines, rectification and reading order."""
