"""Character n-grams: training, storage, interpolation and the ARPA format."""
