FROM internal.libraries WHERE key = $key
