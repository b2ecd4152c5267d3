"""The planning problem of Lur-Asko."""
