"""Importing this is its only call, so that is where it must say that it is missing."""

import warnings

warnings.warn(f"{__name__} is not implemented yet, so calls of torch.cuda are not sent to npu", stacklevel=2)
