"""Dataset readers, the simulated classroom and augmentation."""
