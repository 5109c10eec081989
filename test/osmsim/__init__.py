"""A simulator of OSM's northbound API (NBI) and lifecycle manager (LCM).

Error texts are the real NBI's, typing mistakes included: clients tell refusals apart by them.
"""
