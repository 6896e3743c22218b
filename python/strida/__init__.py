"""Vision and LiDAR tensor operators. Import `strida.torch` or `strida.numpy`."""
