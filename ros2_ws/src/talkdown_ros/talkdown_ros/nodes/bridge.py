"""Autopilot bridge: the guard and its MAVLink link. The only node that commands the drone."""

import math
import threading
import time
from contextlib import ExitStack, closing

from rclpy.duration import Duration
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from talkdown_interfaces import msg

from talkdown.autopilot import Link
from talkdown.errors import FlightFault
from talkdown.flight.borders import borders
from talkdown.flight.helm import CONNECT_S, LocalHelm
from talkdown.flight.settings import load_envelope
from talkdown.guard import ComeHome, GoTo, Hold, Ticket
from talkdown_ros import convert, names, overlays, standard
from talkdown_ros.diagnostics import Health
from talkdown_ros.handover import HandingHelm
from talkdown_ros.helm_node import FOLLOW_S, HelmNode
from talkdown_ros.peers import Peer
from talkdown_ros.process import main

STATE_PERIOD_S = 0.05
SIM_STATE_PERIOD_S = 0.1
SIM_CONNECT_S = 100.0
"""The built-in vehicle's node may have a town to generate first."""
UNHEEDED_S = 3.0
"""A move that its caller has not asked about for this long is stopped."""
_RECOVERY_S = 3.0


class BridgeNode(HelmNode):
    def configure(self, resources: ExitStack) -> None:
        self._envelope = load_envelope(self.settings.fence)

    def activate(self, resources: ExitStack) -> None:
        autopilot = self.settings.autopilot
        self._url = autopilot or f"udpin:{self.vehicle_port()}"
        self._link = resources.enter_context(closing(Link.open(self._url, lockstep=not autopilot)))
        helm = HandingHelm(self._link, self._envelope, self.settings.speed)
        self._guard = helm.guard
        self._connect(helm)
        while not autopilot and self._guard.busy:  # The brake after a restart, which needs simulated time to pass.
            helm.follow(Ticket(Hold()))
        resources.enter_context(helm.watching())

        self._dialog = resources.enter_context(closing(Peer(self, "dialog")))
        self._heeded: tuple[Ticket, float, str | None] | None = None
        """The order that was last asked about, when, and the dialog's life then."""
        self._states = self.publisher(names.STATE)
        self._fixes, self._odometry = self.publisher(names.FIX), self.publisher(names.ODOMETRY)
        self._fences, self._routes = self.publisher(names.FENCE), self.publisher(names.ROUTE)
        self._charted: tuple[object, object] = None, None
        """The home and the route that were last published."""
        gives_time = not autopilot and self.get_parameter("use_sim_time").value
        self._times = self.publisher(names.CLOCK) if gives_time else None
        self._publishing, self._published_s = threading.Lock(), -math.inf
        self.serve_helm(resources, helm)
        self.in_background(STATE_PERIOD_S if autopilot else SIM_STATE_PERIOD_S, self._publish)
        self.in_background(FOLLOW_S, self._keep_watch)
        if not autopilot:
            self.in_background(FOLLOW_S, self._outwait_trouble)

    def health(self) -> Health:
        state, readings = self._guard.state, self._guard.readings
        values = {"autopilot": self._url, "mode": readings.mode, "armed": readings.armed, "linked": readings.linked}
        values |= {"position_age_s": round(state.age_s, 2), "battery_percent": state.battery_percent}
        values |= {"gps_fix_type": readings.gps_fix_type, "satellites": readings.satellites}
        return Health(readings.trouble, state.takeover, values)

    def state_msg(self) -> msg.FlightState:
        """A state that is new is published too: whoever asks may next want a frame that is no older."""
        return self._publish_state(again=False)

    def _publish_state(self, *, again: bool) -> msg.FlightState:
        with self._publishing:
            message = self._stamped_state()
            if again or message.stamp_s != self._published_s:
                if self._times:
                    self._times.publish(Clock(clock=Time(seconds=self._guard.clock.now_s()).to_msg()))
                self._states.publish(message)
                self._published_s = message.stamp_s
        return message

    def _stamped_state(self) -> msg.FlightState:
        state = self._guard.state
        message = convert.state_to_msg(state)
        if state.pose:
            now = Time(seconds=state.stamp_s + state.age_s) if self._times else self.get_clock().now()
            age = Duration(nanoseconds=min(round(state.age_s * 1e9), now.nanoseconds))  # Simulated time begins at 0.
            message.header.stamp = (now - age).to_msg()
        return message

    def on_heed(self, ticket: Ticket) -> None:
        if ticket.active:
            self._heeded = ticket, time.monotonic(), self._dialog.life

    def _connect(self, helm: LocalHelm) -> None:
        patient = self.parameter("wait_for_autopilot", "wait for the autopilot and its fix with no time limit", False)
        self.doing = f"Waiting for the autopilot on {self._url}."
        while True:
            try:
                return helm.connect(CONNECT_S if self.settings.autopilot else SIM_CONNECT_S)
            except FlightFault as fault:
                if not patient or self._link.unsupported:
                    raise
                self.doing = f"Waiting for the autopilot on {self._url}: {fault}"
                self.get_logger().warning(self.doing)

    def _publish(self) -> None:
        message = self._publish_state(again=True)
        self.tell()
        self._chart()
        state, stamp = self._guard.state, message.header.stamp
        if state.pose and self._fixes.get_subscription_count():
            header = Header(stamp=stamp, frame_id=self.frame("base_link"))
            self._fixes.publish(standard.fix(header, state.pose, self._guard.readings))
        if state.pose and state.home and self._odometry.get_subscription_count():
            header = Header(stamp=stamp, frame_id=self.frame("map"))
            self._odometry.publish(
                standard.odometry(header, self.frame("base_link"), state.home, state.pose, self._guard.readings)
            )

    def _outwait_trouble(self) -> None:
        """Simulated time passes only for an order, and none is taken while the link is lost, so it would stay lost."""
        guard, until_s = self._guard, 0.0
        while self.active and (guard.readings.trouble or (until_s and (guard.busy or guard.clock.now_s() < until_s))):
            if guard.readings.trouble:
                until_s = guard.clock.now_s() + _RECOVERY_S
                time.sleep(STATE_PERIOD_S)
            self._helm.follow(Ticket(Hold()))

    def _chart(self) -> None:
        state, readings = self._guard.state, self._guard.readings
        if not (state.home and state.pose) or (state.home, readings.route) == self._charted:
            return
        header, ground_amsl_m = Header(frame_id=self.frame("map")), readings.alt_amsl_m - state.pose.height_m
        if state.home != self._charted[0]:
            self._fences.publish(overlays.fence(header, borders(self._envelope, state.home)))
        ends = [(place.lat, place.lon, place.alt_amsl_m - ground_amsl_m) for place in readings.route]
        self._routes.publish(standard.path(header, state.home, ends))
        self._charted = state.home, readings.route

    def _keep_watch(self) -> None:
        if not (heeded := self._heeded):
            return
        ticket, heeded_s, life = heeded
        if not ticket.active or time.monotonic() - heeded_s < UNHEEDED_S:
            return
        if not self.settings.autopilot and life == self._dialog.life:
            return  # The built-in vehicle waits for a dialog that is only slow.
        if isinstance(ticket.order, GoTo | ComeHome):  # A take-off or a landing is safer left to finish.
            ticket = self._helm.stop()
            self._heeded = ticket, heeded_s, life
            self.tell("Nobody was following that move any more, so I have stopped.")
        self._helm.follow_for(ticket, FOLLOW_S)


if __name__ == "__main__":
    main(BridgeNode)
