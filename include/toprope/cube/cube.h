// The basic API of cube cores.
#pragma once
