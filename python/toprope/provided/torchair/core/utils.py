"""Programs set this logger's level."""

import logging

logger = logging.getLogger("torchair")
