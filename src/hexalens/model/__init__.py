"""The saved model, and the one inference path."""
