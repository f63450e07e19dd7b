"""From settings to a network."""

from .field import SectionField
from .flow import GeneralFlowMatching, SectionFlowMatching
from .fluidflow import FluidFlow
from .general_field import BoxedField, DuctField, GeneralField
from .joint_field import Perceptron
from .mario import Mario
from .network import Layout, Network
from .settings import (
    FieldSettings,
    FlowSettings,
    MarioSettings,
    NetworkSettings,
    PerceptronSettings,
)
from .wing_field import WingField


def build_network(layout: Layout, settings: NetworkSettings) -> Network:
    is_section = layout.space.kind == "section"
    match settings:
        case FieldSettings() if layout.space.kind == "wing":
            return WingField(layout, settings)
        case FieldSettings() if is_section:
            return SectionField(layout, settings)
        case FieldSettings():
            kinds = {"mesh": GeneralField, "box": BoxedField, "duct": DuctField}
            return kinds[layout.view](layout, settings)
        case FlowSettings():
            return (SectionFlowMatching if is_section else GeneralFlowMatching)(layout, settings)
        case MarioSettings():
            return Mario(layout, settings)
        case PerceptronSettings():
            return Perceptron(layout, settings)
        case _:
            return FluidFlow(layout, settings)
