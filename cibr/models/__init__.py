"""CausalCIBR and its parts."""
