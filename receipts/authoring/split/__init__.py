"""Cut a corpus into `fit`, `search` and `measure`, keeping together the cases that give each other away."""
