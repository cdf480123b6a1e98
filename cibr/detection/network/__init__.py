"""One anchor-free detector, assembled from a backbone, a neck, attention and a head."""
