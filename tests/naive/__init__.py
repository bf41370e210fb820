"""Plain-loop twins of the fast routines, written from the definitions. They never import fewdim.

Classes are numbered from 0, and `splits` is a list of (train, test) row numbers.
"""
