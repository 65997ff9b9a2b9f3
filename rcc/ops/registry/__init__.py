"""Registered versions, and the gates that decide which one is the champion."""
