"""The folder of settings, reports, tenants, tasks and templates that a user keeps."""
