# Edits the optimised IR of a runtime for Cortex-M, so that it takes less flash.

# Constants that may be merged would share one section, which is kept whole.
/^@.* = private unnamed_addr constant / {
  sub(/= private/, "= internal")
  sub(/, align [0-9]+$/, ", section \".rodata." substr($1, 2) "\"&")
}

# The variables that are the runtime's own are reached through one address.
/^@[^ ]*Observers/ {
  sub(/= linkonce_odr [a-z_ ]*global/, "= internal global")
  sub(/, comdat/, "")
}

# A test for zero is one instruction, and a test for one is two.
/ = trunc nuw i[0-9]+ %[^ ]+ to i1$/ {
  sub(/trunc nuw/, "icmp ne")
  sub(/ to i1$/, ", 0")
}

# A function that has saved its return address ends in less code with a call.
/ call / && !/@llvm\.(life|[su]m[ai][nx]|assume)/ { ++calls }
{ lines[count++] = $0 }
/^}/ { flush() }
END { flush() }

function flush(i) {
  for (i = 0; i < count; ++i) {
    if (calls > 1)
      sub(/ tail call /, " call ", lines[i])
    print lines[i] > output
  }
  count = calls = 0
}
