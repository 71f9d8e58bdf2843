SELECT processor, scope, settings_id, settings, is_current FROM stored.settings
