"""What a labelled corpus gives away (Kalainathan et al., section 4.5.1)."""
