"""Imports every module of Talkdown, and prints the packages that some of them lack. Any other error is raised."""

import importlib
import pkgutil

for top in ("talkdown", "talkdown_app", "talkdown_ros", "talkdown_sim", "talkdown_training"):
    for module in pkgutil.walk_packages(importlib.import_module(top).__path__, f"{top}."):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            print(error.name)
