"""From what each photo shows to one list of pieces in one frame."""
