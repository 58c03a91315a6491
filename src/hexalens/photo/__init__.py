"""The photo method of An et al.: backbones, CAMs, attention selection and key regions."""
