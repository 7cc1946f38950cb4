"""The library of known craft: their signatures are learnt from sound, kept in a file, and matched with contacts."""
