# djLint's formatter does not wrap text, so its linter checks the length of a line.
- rule:
    name: L001
    message: Line is over 120 characters. Break it where whitespace does not show.
    flags: re.M
    patterns:
      - ^.{121}
