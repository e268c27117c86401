"""From files, iterables and arrays to blocks of ids."""
