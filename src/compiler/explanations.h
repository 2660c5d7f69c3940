// Says in Ascend C's terms what clang says in C++'s. Each function changes a message and its notes.
#pragma once

#include "compiler/messages.h"
#include "compiler/tokens.h"

namespace toprope::compiler {

// If the message is about something that only tutorials have, makes it say so and name the real thing.
void explain_invention(std::vector<Message>& group);

// Replaces the notes about toprope's headers with the forms that a call has, and a remedy where one is known.
void explain(std::vector<Message>& group, const Tokens& compiled);

}  // namespace toprope::compiler
