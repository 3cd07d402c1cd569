"""Files, processes and logs. Nothing here knows about OCR."""
