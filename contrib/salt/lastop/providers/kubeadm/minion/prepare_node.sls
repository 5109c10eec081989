include:
  - .install
  - .certificate
