"""pytest. The plugin is added from inside, since PYTEST_PLUGINS would break a pytest that cannot find it."""

from __future__ import annotations

from typing import Any

from .report import Turn


def patch(config_module: Any) -> None:
    original = config_module.get_config

    def get_config(*arguments: Any, **options: Any) -> Any:
        config = original(*arguments, **options)
        if Turn.take("pytest"):
            from .pytest_plugin import register

            config.add_cleanup(Turn.release)
            register(config)
        return config

    config_module.get_config = get_config
