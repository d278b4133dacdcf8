"""The dialog's helm, which flies no leg of a search while perception is down."""

import time
from typing import NamedTuple

from rclpy.node import Node

from talkdown.guard import GoTo, Hold, Order, Status, Ticket
from talkdown_ros.graph import PERCEPTION_NODES, RENDERING_NODES
from talkdown_ros.peers import Peer
from talkdown_ros.remote import RemoteHelm

_DISCOVERY_S = 1.0
"""A node that has just given a frame may be found by the dialog this much later."""


class _Leg(NamedTuple):
    """The last one that a frame led to, with the lives that it leans on."""

    ticket: Ticket
    epoch: int
    lives: dict[Peer, str | None]
    begun_s: float

    def is_blind(self) -> bool:
        self.lives.update({eye: eye.life for eye, life in self.lives.items() if life is None})
        overdue = time.monotonic() - self.begun_s > _DISCOVERY_S
        return any(eye.life != life if life else overdue for eye, life in self.lives.items())


class SightedHelm(RemoteHelm):
    """Such a leg ends early, at standstill. The search's next look waits for the node, and then it goes on."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._eyes = [Peer(node, name) for name in (*PERCEPTION_NODES, *RENDERING_NODES)]
        self._leg: _Leg | None = None

    def close(self) -> None:
        super().close()
        for eye in self._eyes:
            eye.close()

    def submit(self, order: Order, epoch: int) -> Ticket:
        ticket = super().submit(order, epoch)
        if ticket.active and isinstance(order, GoTo) and order.image_stamp_s is not None:
            lives = {eye: eye.life for eye in self._eyes if eye.life or eye.name in PERCEPTION_NODES}
            self._leg = _Leg(ticket, epoch, lives, time.monotonic())
        return ticket

    def follow(self, ticket: Ticket) -> None:
        super().follow(ticket)
        leg = self._leg
        if leg and leg.ticket is ticket and ticket.active and leg.is_blind():
            hold = self.submit(Hold(), leg.epoch)  # Unlike a stop, this leaves the turn in force.
            while hold.active:
                super().follow(hold)
            if hold.status is not Status.REFUSED:  # A refused order leaves the leg running.
                ticket.cause, ticket.message, ticket.status = hold.cause, hold.message, hold.status
