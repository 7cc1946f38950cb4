"""The LOFAR and DEMON networks: their data, training, export and cross-validation."""
