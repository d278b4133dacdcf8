"""Finding landmarks in whole images of any size. Nothing here needs torch."""
