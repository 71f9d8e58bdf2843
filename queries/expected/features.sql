SELECT inputs.*, settings_id
FROM internal.rest_frame_inputs AS inputs, internal.scopes
WHERE processor = 'features'
