"""A Gazebo world whose ground is an orthophoto, in its true place on the Earth."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from talkdown import limits
from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown.outputs import claim, replacing
from talkdown_sim.scene import Scene

DEFAULT_NAME = "talkdown"
DEFAULT_RADIUS_M = limits.MAX_RANGE_M + 2 * limits.MAX_HEIGHT_M
"""As far as the drone may fly, and sees from there."""
MAX_RADIUS_M = 5000.0
MAX_TEXTURE_PX = 8192
NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)
_TILE_PX = 1024
_SYSTEMS = {
    "physics": "Physics",
    "user-commands": "UserCommands",
    "scene-broadcaster": "SceneBroadcaster",
    "contact": "Contact",
    "imu": "Imu",
    "air-pressure": "AirPressure",
    "magnetometer": "Magnetometer",
    "navsat": "NavSat",
    "sensors": "Sensors",
}
"""What PX4's multicopters need. A world that names them runs without PX4's server.config too."""

# The ground glows rather than being lit, so that the camera returns the orthophoto's own colours.
_SDF = """<?xml version="1.0"?>
<!-- Made by talkdown world. -->
<sdf version="1.9">
  <world name="{name}">
    <physics name="px4" type="ode">
      <max_step_size>0.004</max_step_size>
      <real_time_factor>1</real_time_factor>
    </physics>
{systems}
    <spherical_coordinates>
      <surface_model>EARTH_WGS84</surface_model>
      <world_frame_orientation>ENU</world_frame_orientation>
      <latitude_deg>{origin.lat:.9f}</latitude_deg>
      <longitude_deg>{origin.lon:.9f}</longitude_deg>
      <elevation>{alt_amsl_m:g}</elevation>
    </spherical_coordinates>
    <scene>
      <grid>false</grid>
      <shadows>false</shadows>
      <ambient>0.6 0.6 0.6 1</ambient>
      <background>0 0 0 1</background>
    </scene>
    <light name="sun" type="directional">
      <cast_shadows>false</cast_shadows>
      <specular>0 0 0 1</specular>
      <direction>0.3 0.3 -0.9</direction>
    </light>
    <model name="ground">
      <static>true</static>
      <link name="ground">
        <collision name="ground">
          <geometry><plane><normal>0 0 1</normal><size>20000 20000</size></plane></geometry>
        </collision>
        <visual name="orthophoto">
          <pose>{middle_en[0]:.3f} {middle_en[1]:.3f} 0 0 0 0</pose>
          <cast_shadows>false</cast_shadows>
          <geometry><plane><normal>0 0 1</normal><size>{size_m[0]:.3f} {size_m[1]:.3f}</size></plane></geometry>
          <material>
            <ambient>0 0 0 1</ambient>
            <diffuse>0 0 0 1</diffuse>
            <specular>0 0 0 1</specular>
            <emissive>1 1 1 1</emissive>
            <pbr><metal><emissive_map>{name}.png</emissive_map></metal></pbr>
          </material>
        </visual>
      </link>
    </model>
  </world>
</sdf>
"""


@dataclass(frozen=True)
class World:
    path: Path
    name: str
    origin: LocalFrame
    """Where x, y and z are 0, and PX4 puts its vehicle."""

    @classmethod
    def open(cls, path: Path) -> "World":
        """Takes an SDF file, or a folder that holds one."""
        files = sorted(path.glob("*.sdf")) if path.is_dir() else [path]
        if len(files) != 1:
            raise InputError(f"{path} holds {len(files)} .sdf files; name the world's file")
        try:
            world = ElementTree.parse(files[0]).find("world")
            if world is None:
                raise InputError(f"{files[0]} holds no world")
            lat, lon = (float(world.findtext(f"*/{axis}_deg", "")) for axis in ("latitude", "longitude"))
        except OSError as error:
            raise InputError(f"cannot read the world {files[0]}: {error.strerror}") from error
        except ElementTree.ParseError as error:
            raise InputError(f"the world {files[0]} is damaged: {error}") from error
        except ValueError:
            raise InputError(f"the world {files[0]} has no spherical_coordinates") from None
        return cls(files[0].absolute(), world.get("name", ""), LocalFrame(lat, lon))


def write_world(
    scene: Scene,
    folder: Path,
    origin: LocalFrame,
    *,
    name: str = DEFAULT_NAME,
    radius_m: float = DEFAULT_RADIUS_M,
    alt_amsl_m: float = 0.0,
    overwrite: bool = False,
) -> tuple[World, float]:
    """Writes NAME.sdf and NAME.png. Also returns the side of the texture's pixels in metres."""
    if not NAME.fullmatch(name):
        raise InputError(f"the world's name must be a letter, then up to 63 letters, digits or '_', not {name!r}")
    if not 10 <= radius_m <= MAX_RADIUS_M:
        raise InputError(f"the radius must be 10 to {MAX_RADIUS_M:g} m, not {radius_m:g}")
    if not -500 <= alt_amsl_m <= 9000:
        raise InputError(f"the altitude must be -500 to 9000 m, not {alt_amsl_m:g}")
    sdf, png = folder / f"{name}.sdf", folder / f"{name}.png"
    for path in (sdf, png):
        claim(path, [scene.path], overwrite)

    outline_en, scene_pixel_m = scene.outline_en(origin)
    low_en, high_en = np.clip([outline_en.min(axis=0), outline_en.max(axis=0)], -radius_m, radius_m)
    pixel_m = max(scene_pixel_m, (high_en - low_en).max() / MAX_TEXTURE_PX)
    size_px = np.maximum(np.rint((high_en - low_en) / pixel_m), 1).astype(int)
    middle_en, size_m = (low_en + high_en) / 2, size_px * pixel_m
    texture = _north_up(scene, origin, middle_en + size_m * [-0.5, 0.5], pixel_m, *size_px.tolist())

    plugin = '    <plugin filename="gz-sim-{}-system" name="gz::sim::systems::{}"/>'
    systems = "\n".join(plugin.format(*system) for system in _SYSTEMS.items())
    place = {"origin": origin, "alt_amsl_m": alt_amsl_m, "middle_en": middle_en, "size_m": size_m}
    with replacing(sdf) as sdf_draft, replacing(png) as png_draft:
        texture.save(png_draft, compress_level=1)
        sdf_draft.write_text(_SDF.format(name=name, systems=systems, **place))
    return World(sdf.absolute(), name, origin), pixel_m


def _north_up(
    scene: Scene, origin: LocalFrame, corner_en: Array, pixel_m: float, width: int, height: int
) -> Image.Image:
    """Tile by tile, so that each is read at full detail and a projection's changing scale is followed."""
    texture = Image.new("RGB", (width, height))
    for top in range(0, height, _TILE_PX):
        for left in range(0, width, _TILE_PX):
            size = min(_TILE_PX, width - left), min(_TILE_PX, height - top)
            middle_px = (np.array(size) - 1) / 2
            middle_en = corner_en + (middle_px + np.array([left, top]) + 0.5) * [pixel_m, -pixel_m]
            middle = LocalFrame(*origin.to_lat_lon(middle_en).tolist())
            # True north there is turned a little from the world's y axis.
            sin, cos = middle.to_en(*origin.to_lat_lon(middle_en + np.array([0.0, 1.0])))
            en_from_step = np.array([[cos, -sin], [-sin, -cos]]) * pixel_m / math.hypot(sin, cos)
            en_from_pixel = np.vstack([np.column_stack([en_from_step, -en_from_step @ middle_px]), [0, 0, 1]])
            texture.paste(Image.fromarray(scene.render(middle, en_from_pixel, *size)), (left, top))
    return texture
