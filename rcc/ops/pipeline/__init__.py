"""The stages of a workspace, their settings, and making and upgrading one."""
