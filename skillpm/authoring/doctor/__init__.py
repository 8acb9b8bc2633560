"""Why an agent does or does not use each skill. It only reads; `checkup` runs it all."""
