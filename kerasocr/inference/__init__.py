"""Running the stored networks: the recogniser on crops, and the detector on whole images."""
