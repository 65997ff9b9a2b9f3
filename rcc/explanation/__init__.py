"""Why a model gave a verdict (Kalainathan et al., section 4.5)."""
