"""Options of the chip's graph compiler."""


class CompilerConfig:
    """Keeps any option, in any group. They steer speed and dumps, and none has an effect here."""

    def __getattr__(self, group: str) -> "CompilerConfig":
        if group.startswith("_"):
            raise AttributeError(group)
        setattr(self, group, options := CompilerConfig())
        return options
