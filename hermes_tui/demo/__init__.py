"""An invented Hermes home, for trying the workbench without Hermes."""
