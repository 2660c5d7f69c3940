// What the kernel of an operator project may use besides.
#pragma once
