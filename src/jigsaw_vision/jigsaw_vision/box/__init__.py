"""Finding pieces on the box: its picture, or a photo of the lid."""
