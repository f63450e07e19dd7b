"""From settings to a network."""

from .field import GeneralField, SectionField
from .mario import Mario
from .network import Layout, Network
from .settings import MarioSettings, NetworkSettings


def build_network(layout: Layout, settings: NetworkSettings) -> Network:
    if isinstance(settings, MarioSettings):
        return Mario(layout, settings)
    return (SectionField if layout.space.kind == "section" else GeneralField)(layout, settings)
