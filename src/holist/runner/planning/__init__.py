"""From targets and models to the items and requests that the store keeps."""
