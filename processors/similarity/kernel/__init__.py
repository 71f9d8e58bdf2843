"""The compiled Bayes factor: eq. A29 of Farrah et al. (2009), reduced to two dimensions.

R = ∫ w(x) P_different(x) dx / ∫∫ w(x) P_same(u, x) du dx, where x is the difference of the dust
columns as a fraction of their limit and u is ln of the intrinsic flux ratio.

numba's cache tracks only `tile.py`. After editing another module here, touch that one.
"""
