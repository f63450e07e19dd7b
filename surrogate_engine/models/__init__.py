"""The model families, behind the one interface of `network.Network`."""
