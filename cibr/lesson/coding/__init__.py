"""Code a few minutes, and the model codes the lesson."""
