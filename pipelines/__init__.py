"""One module a DVC stage; see `dvc.yaml`."""
