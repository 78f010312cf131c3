"""`verify`: whether a journal's figures follow from its evidence."""
